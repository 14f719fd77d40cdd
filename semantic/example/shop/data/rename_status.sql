-- The incident. A backend release calls `confirmed` orders `approved`, and syncs the last 60 days again.
-- The column is still text and never NULL, so no schema test notices.
set variable now = coalesce(getvariable('now'), now() at time zone 'UTC');

update raw.orders
set order_status = 'approved', _loaded_at = getvariable('now')
where order_status = 'confirmed' and ordered_at >= getvariable('now') - interval 60 days;
