select
    payment_id,
    case when method in ('visa', 'mastercard') then 'card' else method end as method,
    outcome = 'succeeded' as is_paid,
    amount_cents / 100 as amount,
    fee_cents / 100 as fee,
    created_at as paid_at
from {{ source('raw', 'payments') }}
