-- Every row that will ever be loaded. Needs the table `days` and the variable `seed`.
-- Hashes stand in for random numbers, because they do not depend on the order of rows.
create macro draw(id, salt) as (hash(concat_ws(' ', getvariable('seed'), salt, id)) % 1000000 + 0.5) / 1000000;
create macro skewed(id, salt, sigma) as
    exp(sigma * sqrt(-2 * ln(draw(id, salt))) * cos(2 * pi() * draw(id, salt || ' angle')));
create macro pick(id, salt, choices) as choices[1 + floor(draw(id, salt) * len(choices))::integer];
create macro arrivals(name) as table
    select day * 10000 + n as id, day, midnight + to_seconds(floor(draw(id, name) * 86400)::integer) as created_at
    from (select day, midnight, unnest(range(row_count)) as n from days where source = name);

create table products as
select
    id as product_id,
    pick(id, 'category', ['electronics', 'home', 'clothing', 'toys']) as category,
    (18 * skewed(id, 'cost', 0.4))::decimal(12, 2) as unit_cost,
    (select min(midnight) from days) as created_at
from range(200) t(id);

create table users as
select
    row_number() over (order by id) as user_id,
    case
        -- Now and then the shop opens in another country, which harms no metric.
        when draw(id, 'abroad') < 0.06 and day >= 90 then ['PT', 'JP', 'BR', 'IN', 'MX'][1 + (day - 90) // 6 % 5]
        else pick(id, 'country', ['US', 'US', 'US', 'US', 'DE', 'DE', 'GB', 'GB', 'FR', 'NO'])
    end as country,
    pick(id, 'plan', ['free', 'free', 'free', 'pro', 'pro', 'team']) as plan,
    draw(id, 'subscribed') < 0.7 as is_subscribed,
    draw(id, 'test') < 0.02 as is_test,
    created_at
from arrivals('users');

create table orders as
with known as (select created_at::date as signup_day, max(user_id) as newest from users group by all)
select
    id as order_id,
    1 + floor(draw(id, 'user') * newest)::bigint as user_id,
    products.product_id,
    pick(id, 'channel', ['web', 'web', 'web', 'app', 'app', 'store']) as channel,
    pick(id, 'quantity', [1, 1, 1, 2, 2, 3]) as quantity,
    (quantity * unit_cost * 1.8 * skewed(id, 'price', 0.2))::decimal(14, 2) as amount,
    (amount * pick(id, 'discount', [0, 0, 0.1, 0.2]))::decimal(14, 2) as discount,
    draw(id, 'gift') < 0.25 as is_gift,
    placed.created_at
from arrivals('orders') as placed
inner join known on signup_day = placed.created_at::date
inner join products on products.product_id = floor(draw(id, 'product') * 200);

-- Each step of an order's life, with the days after the order on which it happens.
create table order_steps as
select order_id, status, created_at + to_seconds(floor(after * 86400)::integer) as changed_at
from (
    select order_id, created_at, unnest(['pending', 'confirmed', 'shipped', 'delivered', 'refunded', 'cancelled']) as status,
        unnest([0, 0.3 * pace, 0.5 + pace, 2 + 3 * pace, 6 + 6 * pace, 0.2 * pace]) as after, fate
    from (select *, 0.1 + draw(order_id, 'pace') as pace, draw(order_id, 'fate') as fate from orders)
)
where case status when 'pending' then true when 'cancelled' then fate < 0.08 when 'refunded' then fate > 0.97 else fate >= 0.08 end;

create table payments as
select
    order_id as payment_id,
    order_id,
    pick(order_id, 'method', ['visa', 'visa', 'mastercard', 'paypal', 'transfer']) as method,
    if(draw(order_id, 'outcome') < 0.93, 'succeeded', 'failed') as outcome,
    ((amount - discount) * 100)::bigint as amount_cents,
    (30 + amount_cents * 0.02)::bigint as fee_cents,
    created_at
from orders;

create table sessions as
select
    id as session_id,
    pick(id, 'device', ['Mobile', 'Mobile', 'Mobile', 'Desktop', 'Desktop', 'Tablet']) as device,
    pick(id, 'source', ['organic', 'organic', 'direct', 'email', 'paid_search', 'paid_social']) as source,
    draw(id, 'converted') < 0.3 as converted,
    draw(id, 'bot') < 0.05 as is_bot,
    ceil(4 * skewed(id, 'views', 0.6))::integer as page_views,
    ceil(180 * skewed(id, 'seconds', 0.7))::bigint as seconds,
    created_at
from arrivals('sessions');
