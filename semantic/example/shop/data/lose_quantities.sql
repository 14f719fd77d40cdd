-- The second incident. Yesterday the app stopped sending how many of a product were ordered.
set variable now = coalesce(getvariable('now'), now() at time zone 'UTC');

update raw.orders
set quantity = null
where channel = 'app' and ordered_at::date = getvariable('now')::date - 1;
