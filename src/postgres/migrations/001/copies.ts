export const copies = `
-- A chunk's name and records are fixed here before it is written, so that a retry cannot choose others.
create table lading._copies (
  delivery text not null references lading._deliveries on delete cascade,
  lake text not null,
  file integer not null,
  number integer not null,
  stem text collate "C" not null,
  name text not null,
  format text not null,
  fields jsonb not null,
  pages jsonb not null,
  records bigint not null,
  size bigint,
  sha256 text,
  written_at timestamptz,
  manifest text,
  primary key (delivery, lake, file, number),
  constraint name_has_one_owner unique (stem, lake, name),
  constraint manifest_is_last check (manifest is null or written_at is not null)
);

create view lading.copies as
select c.delivery as delivery_id, c.lake, c.name, c.stem, c.format, c.file as file_index,
       (select name from lading._files where delivery = c.delivery and index = c.file) as file,
       c.number as chunk, count(*) over (partition by c.delivery, c.lake, c.stem, c.format) as chunks,
       c.records, c.size, c.sha256, c.written_at, c.manifest
from lading._copies c;
`;
