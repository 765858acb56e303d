import type { Rig } from "./rig.js";
import type { Shape } from "./shapes.js";

export interface Trial {
  rig: Rig;
  shape: Shape;
  records: number;
}

export type Case = (trial: Trial) => Promise<void>;
