import { afterAll, beforeAll, expect, test } from "vitest";
import { Project } from "../support/project.js";

let project: Project;
beforeAll(async () => void (project = await Project.create()));
afterAll(() => project.close());

const refused = { state: "failed", error: { code: "too-many-rejects" } };
const purging = (table: string, content: string) => ({ content, processType: `${table}_purge` });

async function rejected(id: string) {
  const query = `select record || ' ' || "column" as reject from lading.rejects where delivery_id = $1 order by record`;
  return (await project.db.query(query, [id])).map(({ reject }) => reject);
}

/** A table whose rows refer to one another. */
async function tree(onDelete: string, rows: string, feed: object) {
  const table = await project.table("id integer primary key, parent integer, v text unique", feed);
  await project.db.query(
    `alter table ${table} add foreign key (parent) references ${table} on delete ${onDelete};
     insert into ${table} values ${rows}`,
  );
  return table;
}

test.each(["cascade", "set null"])("on delete %s never undoes a record that a replace counts", async (action) => {
  const table = await tree(action, "(1, null), (2, 1)", { action: "replace" });
  const receipt = await project.run(table, "id,parent\n2,1\n3,2\n4,\n");
  expect(receipt).toMatchObject(refused);
  expect(await rejected(receipt.id)).toContain("1 parent");
  expect(await rejected(receipt.id)).not.toContain("3 parent");
  expect(await project.rows(table, "id, parent")).toEqual(["1,", "2,1"]);
});

test("a record is a reject if a cascade reaches it through rows that the delivery does not name", async () => {
  const table = await tree("cascade", "(1, null), (2, 1), (3, 2), (9, null)", {
    purgeWhen: { op: "D" },
    maxRejects: 1,
  });
  const { id, counts } = await project.run(table, "op,id,parent\nD,1,\nU,4,3\nU,5,9\n");
  expect(counts).toMatchObject({ deleted: 1, inserted: 1, rejected: 1 });
  expect(await rejected(id)).toEqual(["2 parent"]);
  expect(await project.rows(table, "id")).toEqual(["5", "9"]);
});

test("a cascade from another table takes no record with it, even one that does not name its parent", async () => {
  const customers = await project.table();
  const orders = await project.table(
    `id integer primary key, customer integer references ${customers} on delete cascade, v text`,
  );
  await project.db.query(
    `insert into ${customers} values (1), (2); insert into ${orders} values (1, 1), (2, 2), (3, 1)`,
  );
  const purge = purging(customers, "id\n1\n");
  const receipt = await project.run(orders, { "o.csv": "id,v\n2,b\n1,a\n", "c.csv": purge });
  expect(receipt).toMatchObject(refused);
  expect(await rejected(receipt.id)).toEqual(["2 customer"]);

  const moved = await project.run(orders, { "o.csv": "id,customer\n1,2\n", "c.csv": purge });
  expect(moved.counts).toMatchObject({ updated: 1, deleted: 1, rejected: 0 });
  expect(await project.rows(orders, "id, customer")).toEqual(["1,2", "2,2"]);
});

test("on update cascade does not alter a record that was counted as unchanged", async () => {
  const codes = await project.table("id integer primary key, v text unique");
  const uses = await project.table(`id integer primary key, v text references ${codes} (v) on update cascade`);
  await project.db.query(`insert into ${codes} values (1, 'old'); insert into ${uses} values (1, 'old')`);
  const renamed = { content: "id,v\n1,new\n", processType: codes };
  expect(await project.run(uses, { "u.csv": "id,v\n1,old\n", "c.csv": renamed })).toMatchObject(refused);
  expect((await project.run(uses, { "u.csv": "id,v\n1,new\n", "c.csv": renamed })).state).toBe("published");
});

test("a new row may take the unique value of a removed one, in a table that is a parent", async () => {
  const table = await tree("no action", "(1, null, 'a'), (2, 1, 'b'), (5, null, 'e'), (6, 5, 'f')", {
    action: "replace",
  });
  const { counts, removedRows } = await project.run(table, "id,parent,v\n1,,a\n3,1,b\n6,3,f\n");
  expect({ ...counts, removedRows }).toMatchObject({ inserted: 1, updated: 1, unchanged: 1, removedRows: 2 });
  expect(await project.rows(table)).toEqual(["1,,a", "3,1,b", "6,3,f"]);
});

test("a chain of orphans is not followed link by link once the delivery has failed", async () => {
  const table = await tree("no action", "(0, null)", {});
  const links = Array.from({ length: 500 }, (_, at) => `${at + 2},${at + 1}\n`);
  const receipt = await project.run(table, `id,parent\n${links.join("")}`);
  expect(receipt).toMatchObject(refused);
  expect(await rejected(receipt.id)).toEqual([1, 2, 3, 4, 5, 6].map((record) => `${record} parent`));
});
