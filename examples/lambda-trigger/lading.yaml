# The function and the workers share this file. The table is in ../schema.sql.
taskQueue: lambda-example

sources:
  bucket:
    url: s3://${env.INBOX_BUCKET}/inbox

feeds:
  CustomerDataIngest:
    table: customers
    version: updated_at
