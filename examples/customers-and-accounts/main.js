// Loads customers and their accounts in one transaction, and then purges a customer, with a worker in this process.
// The tables are in ../schema.sql. While `npm start` runs: node examples/customers-and-accounts/main.js
import { join } from "node:path";
import { connect } from "lading";

const lading = await connect({
  settings: {
    taskQueue: "customers-and-accounts",
    sources: { files: { url: join(import.meta.dirname, "files"), afterPickup: "keep" } },
    feeds: {
      Customers: { table: "customers", version: "updated_at", ready: "manifest" },
      Accounts: { table: "accounts", version: "updated_at", ready: "manifest" },
      CustomerPurge: { table: "customers", action: "purge", ready: "manifest" },
    },
  },
});

try {
  await lading.startWorker();
  // load.xml lists the accounts first. Lading follows the foreign key, and inserts the customers before them.
  for (const manifest of ["load.xml", "purge.xml"]) {
    const { id } = await lading.start(manifest, { source: "files" });
    const { state, counts, error } = await lading.follow(id);
    if (error) throw new Error(error.message);
    console.log(`${manifest} is ${state}: ${counts.inserted} inserted, ${counts.deleted} deleted.`);
  }
} finally {
  await lading.close();
}
