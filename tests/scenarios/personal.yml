env: {SEMANTIC_WATCH: "off"}
scenarios:
  a new column is quarantined until it is classed:
    - write: contracts/pii.yml
      text: "pii: {raw.users.user_id: none, raw.users.country: none}\n"
    - run: check
    - sql: alter table raw.users add column contact varchar default 'pat@example.org'
    - run: check
      has: {findings: [{kind: pii, subject: raw.users.contact}]}
      lacks: [{kind: lineage_change}]
      told: [data]
      never_says: [pat@example.org]
    - run: pii views --apply
    - {sql: "select count(contact), count(email), count(country) from raw_safe.users", rows: [[0, 0, 1999]]}
    - sql: update raw.users set contact = 'phone'
    - run: pii classify raw.users.contact none
    - run: pii views --apply
    - {sql: "select count(contact) from raw_safe.users", rows: [[1999]]}
    - {run: check, lacks: [{kind: pii}]}

  personal values stay out of findings and messages:
    - write: contracts/users.yml
      text: |
        dataset: raw.users
        version: 1.0.0
        owner: data
        schema:
          - {name: email, type: string, format: email, unique: true, pii_classification: contact_info}
    - sql: update raw.users set email = 'pat.example.org' where user_id in (1, 2)
    - run: check
      exit: 1
      has: {findings: [{kind: pattern, subject: raw.users.email, observed: {rows: 2}}, {kind: unique}]}
      never_says: [pat.example.org]
