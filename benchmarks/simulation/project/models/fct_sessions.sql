select
    session_id,
    lower(device) as device,
    source,
    converted,
    page_views,
    seconds / 60 as minutes,
    created_at as started_at
from {{ source('raw', 'sessions') }}
where not is_bot
