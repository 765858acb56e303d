create table if not exists prices (
  sku text primary key,
  price numeric(8, 2) not null
);
