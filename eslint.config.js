import { builtinModules } from "node:module";
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

const adapters = ["config", "manifest", "storage", "records", "postgres", "transfers", "copies", "pickups"];
const drivers = [
  "workflows",
  "activities",
  "client",
  "triggers",
  "cli",
  "dev",
  "doctor",
  "library",
  "monitoring",
  "proposal",
];

const ours = (folders) => `^(\\.\\./)+(${folders.join("|")})[/.]`;
const nodeBuiltIns = { regex: `^(node:|(${builtinModules.join("|")})$)`, message: "This code runs in the sandbox." };
const mayNotImport = (files, patterns) => ({
  files,
  rules: { "@typescript-eslint/no-restricted-imports": ["error", { patterns }] },
});

export default defineConfig(
  { ignores: ["dist", "**/.lading"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { files: ["**/*.{js,mjs}"], languageOptions: { globals: { process: "readonly", console: "readonly" } } },
  {
    files: ["src/**/*.ts"],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }],
    },
  },
  mayNotImport(
    ["src/domain/**"],
    [nodeBuiltIns, { regex: "^(\\.\\./|@temporalio/)", message: "domain stands alone." }],
  ),
  mayNotImport(
    adapters.map((folder) => `src/${folder}/**`),
    [{ regex: `^@temporalio/|${ours([...drivers, "worker", "index"])}`, message: "Only activities join the two." }],
  ),
  mayNotImport(
    ["src/workflows/**"],
    [
      nodeBuiltIns,
      { regex: ours([...adapters, "client", "triggers", "cli", "dev"]), message: "Workflows do no I/O." },
      { regex: ours(["activities"]), allowTypeImports: true, message: "Import only the activities' types." },
    ],
  ),
);
