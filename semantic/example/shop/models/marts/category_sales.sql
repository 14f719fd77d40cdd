-- No metric reads this model, so changing it alerts nobody.
select products.category, sum(orders.quantity) as units_ordered
from {{ ref('fct_orders') }} as orders
inner join {{ ref('stg_products') }} as products on orders.sku = products.sku
group by products.category
