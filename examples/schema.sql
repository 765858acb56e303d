-- Lading loads tables that already exist, and their column types decide what a record may hold.
-- `npm start` runs this file at every start.

create table if not exists customers (
  customer_id  bigint primary key,
  name         text not null,
  email        text,
  country      char(2),
  credit_limit numeric(12, 2),
  signed_up_on date,
  updated_at   timestamptz not null
);

create table if not exists accounts (
  account_id  bigint primary key,
  -- Purging a customer takes the accounts along.
  customer_id bigint not null references customers on delete cascade,
  currency    char(3) not null,
  balance     numeric(14, 2) not null,
  opened_on   date,
  updated_at  timestamptz not null
);

create index if not exists accounts_customer_id on accounts (customer_id);
