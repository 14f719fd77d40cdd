select user_id, country, plan, is_subscribed, created_at as signed_up_at
from {{ source('raw', 'users') }}
where not is_test
