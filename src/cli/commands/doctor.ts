import { addressesNear } from "../../dev/addresses.js";
import { diagnose, type Diagnosis } from "../../doctor/index.js";
import { errorKinds } from "../../domain/errors.js";
import { exitStatuses } from "../exit.js";
import type { GlobalOptions } from "../options.js";
import { table } from "../output/table.js";

function diagnosisText({ settings, findings }: Diagnosis): string {
  const origins = settings.map(({ setting, value = "(set)", from }) => [setting, value, from]);
  const rows = findings.flatMap(({ verdict, subject, message }) =>
    message.split("\n").map((line, at) => (at === 0 ? [verdict, subject, line] : ["", "", line])),
  );
  const failures = findings.filter(({ verdict }) => verdict === "failed").length;
  return [
    ...table(["setting", "value", "from"], origins),
    "Every other setting has its default.",
    "",
    ...table(["verdict", "subject", "finding"], rows),
    "",
    `${failures === 0 ? "None" : failures} of ${findings.length} checks failed. Nothing was changed.`,
  ].join("\n");
}

/** The exit status is that of the first failure. */
export default async function doctor(options: GlobalOptions): Promise<number> {
  const diagnosis = await diagnose(options.config, addressesNear(options.config));
  console.log(options.json ? JSON.stringify(diagnosis, null, 2) : diagnosisText(diagnosis));
  const code = diagnosis.findings.find((finding) => finding.code)?.code;
  return code ? exitStatuses[errorKinds[code]] : 0;
}
