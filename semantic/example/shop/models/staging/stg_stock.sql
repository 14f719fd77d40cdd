select sku, on_hand, counted_at
from {{ source('raw', 'inventory') }}
