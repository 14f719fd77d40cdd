-- One row for each product in the latest count.
select
    stock.sku,
    products.category,
    stock.on_hand < 20 as is_low,
    stock.on_hand * products.unit_cost as value_at_cost,
    stock.counted_at
from {{ ref('stg_stock') }} as stock
inner join {{ ref('stg_products') }} as products on stock.sku = products.sku
