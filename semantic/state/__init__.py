"""What outlives a run: its report, approvals, open findings and the outbox."""
