sources:
  inbox:
    url: ./inbox # published files move to inbox/archive

# One feed for each processType that a manifest may name. The tables are in schema.sql.
feeds:
  CustomerDataIngest:
    table: customers
    version: updated_at # a record older than the stored row is superseded
  CustomerDataPurge:
    table: customers
    action: purge
  AccountDataIngest:
    table: accounts
    version: updated_at
  AccountDataPurge:
    table: accounts
    action: purge
