create table if not exists orders (
  order_id bigint primary key,
  customer text not null,
  note     text
);
