import { resolve } from "node:path";
import { isRunning, markOf, type ProcessMark } from "./process-mark.js";
import { readStateFile, writeStateFile } from "./state-file.js";

// Every command reads this file before it connects, so nothing here may import anything heavy.

export interface StackAddresses {
  databaseUrl: string;
  temporalAddress: string;
  uiUrl: string;
}

export interface StackPorts {
  postgres: number;
  temporal: number;
  ui: number;
}

interface StackFile {
  ports: StackPorts;
  running?: { owner: ProcessMark; addresses: StackAddresses };
}

export function stateFolder(folder: string): string {
  return resolve(folder, ".lading");
}

/** The servers that `lading dev` is running in this folder right now, if any. */
export function runningStack(folder: string): StackAddresses | undefined {
  const running = readStateFile<StackFile>(stackFile(folder))?.running;
  return running && isRunning(running.owner) ? running.addresses : undefined;
}

export function lastPorts(folder: string): StackPorts | undefined {
  return readStateFile<StackFile>(stackFile(folder))?.ports;
}

export function noteRunning(folder: string, ports: StackPorts, addresses: StackAddresses): void {
  writeStateFile(stackFile(folder), { ports, running: { owner: markOf(process.pid), addresses } } satisfies StackFile);
}

export function noteStopped(folder: string, ports: StackPorts): void {
  writeStateFile(stackFile(folder), { ports } satisfies StackFile);
}

function stackFile(folder: string): string {
  return resolve(stateFolder(folder), "stack.json");
}
