-- Builds the shop's raw tables: 120 days of orders that end just before now. Times are UTC.
set variable now = coalesce(getvariable('now'), now() at time zone 'UTC');
set variable loaded_at = getvariable('now') - interval 10 minutes;
set variable first_day = date_trunc('day', getvariable('now')) - interval 120 days;

-- A number from 0 to 1 that looks random, and is the same in every run.
create or replace temp macro chance(id, topic) as hash(concat(topic, id)) % 1000000 / 1000000;
create or replace temp macro pick(options, share) as options[1 + floor(share * len(options))::integer];

begin;
create schema if not exists raw;

-- 2,400 people had signed up by the first day, and about 20 more do each day.
create or replace table raw.users as
select
    id::integer as user_id,
    'user' || id || '@example.com' as email,
    pick(['US', 'US', 'US', 'DE', 'DE', 'GB', 'FR', 'NO'], chance(id, 'country')) as country,
    id % 100 = 0 as is_test,
    getvariable('first_day') + to_minutes((72 * (id - 2401 + chance(id, 'signup')))::integer) as signed_up_at,
    getvariable('loaded_at') as _loaded_at
from range(1, 4821) as ids(id)
where signed_up_at < _loaded_at;

create or replace table raw.inventory as
select
    'SKU-' || (100 + id) as sku,
    pick(['coffee', 'tea', 'brewers', 'cups'], chance(id, 'category')) as category,
    floor(200 * chance(id, 'stock'))::integer as on_hand,
    (6 + 18 * chance(id, 'cost'))::decimal(10, 2) as unit_cost,
    (round(unit_cost * 2) - 0.1)::decimal(10, 2) as list_price,
    date_trunc('day', getvariable('loaded_at')) as counted_at,
    getvariable('loaded_at') as _loaded_at
from range(120) as ids(id);

create or replace table raw.orders as
with days as (
    -- Weekends are busiest, the shop grows slowly, and each day is up to 4% off.
    select
        day_number,
        getvariable('first_day') + to_days(day_number::integer) as day,
        200 * [0.95, 0.92, 0.94, 0.98, 1.02, 1.12, 1.07][isodow(day)]
            * (1 + day_number / 1000)
            * (0.96 + 0.08 * chance(day_number, 'day')) as orders
    from range(121) as numbers(day_number)
),

placed as (
    select
        day_number,
        day + to_seconds(floor(86400 * (nth + chance(concat(day_number, '/', nth), 'time')) / ceil(orders)))
            as ordered_at,
        row_number() over (order by day_number, nth) as id
    from (select *, unnest(range(ceil(orders)::integer)) as nth from days)
)

select
    id::integer as order_id,
    (1 + floor((2400 + 20 * day_number) * chance(id, 'buyer')))::integer as user_id,
    inventory.sku,
    case
        when chance(id, 'status') < 0.68 then 'confirmed'
        when chance(id, 'status') < 0.84 then 'shipped'
        when chance(id, 'status') < 0.92 then 'pending'
        when chance(id, 'status') < 0.97 then 'cancelled'
        else 'refunded'
    end as order_status,
    pick(['web', 'web', 'web', 'app', 'app', 'store'], chance(id, 'channel')) as channel,
    pick([1, 1, 1, 2, 2, 3], chance(id, 'quantity')) as quantity,
    (quantity * inventory.list_price)::decimal(12, 2) as amount,
    (amount * pick([0, 0, 0, 0.1], chance(id, 'discount')))::decimal(12, 2) as discount,
    ordered_at,
    getvariable('loaded_at') as _loaded_at
from placed
inner join raw.inventory on inventory.sku = 'SKU-' || (100 + floor(120 * chance(id, 'product'))::integer)
where ordered_at < getvariable('loaded_at')
order by id;

commit;
