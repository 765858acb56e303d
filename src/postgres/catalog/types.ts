import type { ValueType } from "../../domain/column.js";
import type { Sql } from "../database.js";

interface BaseType {
  /** Of the element, for an array. */
  typeName: string;
  modifier: number;
  labels: string[] | null;
  isArray: boolean;
  baseType: string;
  bareType: string;
}

/** Postgres adds this to the length or precision that a type modifier holds. */
const modifierOffset = 4;

/** `name` and `"char"` have a length without a modifier, so a value is compared with what `text` would keep of it. */
const cutsSilently = ["name", "char"];

function valueTypeOf({ typeName, modifier, labels }: BaseType): ValueType {
  const packed = modifier < 0 ? undefined : modifier - modifierOffset;
  const precision = modifier < 0 ? 6 : modifier;
  if (labels) return { kind: "enum", labels };
  switch (typeName) {
    case "text":
    case "citext":
    case "varchar":
    case "bpchar":
      return packed === undefined ? { kind: "text" } : { kind: "text", maxLength: packed };
    case "int2":
    case "int4":
    case "int8":
      return { kind: "integer", bytes: Number(typeName.at(-1)) as 2 | 4 | 8 };
    case "float4":
    case "float8":
      return { kind: "float", bytes: Number(typeName.at(-1)) as 4 | 8 };
    case "numeric":
      // The scale is a signed number of 11 bits.
      return packed === undefined
        ? { kind: "numeric" }
        : { kind: "numeric", precision: packed >> 16, scale: ((packed & 0x7ff) ^ 0x400) - 0x400 };
    case "money":
      return { kind: "numeric", precision: 18, scale: 2 };
    case "bool":
      return { kind: "boolean" };
    case "date":
    case "uuid":
    case "bytea":
      return { kind: typeName };
    case "time":
      return { kind: "time", precision };
    case "timestamp":
    case "timestamptz":
      return { kind: "timestamp", zoned: typeName === "timestamptz", precision };
    case "json":
    case "jsonb":
      return { kind: "json", binary: typeName === "jsonb" };
    default:
      return { kind: "other" };
  }
}

/** Looks through domains and arrays to the type that holds each column's values. */
export async function describeTypes(
  sql: Sql,
  columns: { typeId: number; modifier: number }[],
): Promise<{ type: ValueType; baseType: string; bareType: string }[]> {
  const bases = await sql.rows<BaseType>(
    `with recursive layer as (
       select rank, 0 as depth, id, modifier, false as in_array
       from unnest($1::oid[], $2::integer[]) with ordinality c (id, modifier, rank)
       union all
       select rank, depth + 1, greatest(t.typbasetype, t.typelem), greatest(modifier, t.typtypmod),
              in_array or t.typtype <> 'd'
       from layer, lateral (select * from pg_type where oid = layer.id offset 0) t
       where t.typtype = 'd' or t.typcategory = 'A'
     )
     select distinct on (rank) (select typname from pg_type where oid = id) as "typeName", modifier,
            in_array as "isArray", format_type(id, modifier) || brackets as "baseType",
            format_type(id, -1) || brackets as "bareType",
            (select array_agg(enumlabel::text order by enumsortorder) from pg_enum where enumtypid = id) as labels
     from layer, lateral (select case when in_array then '[]' else '' end as brackets) b
     order by rank, depth desc`,
    [columns.map((column) => column.typeId), columns.map((column) => column.modifier)],
  );
  return bases.map((base) => {
    const element = valueTypeOf(base);
    return {
      type: base.isArray ? { kind: "array", element } : element,
      baseType: base.baseType,
      bareType: cutsSilently.includes(base.typeName) ? `text${base.isArray ? "[]" : ""}` : base.bareType,
    };
  });
}
