import { approve as approveDelivery } from "../../client/decisions.js";
import { withServices } from "../session.js";
import { watchAndPrint, type WatchOptions } from "../watch.js";

export default function approve(options: WatchOptions, id: string): Promise<number> {
  return withServices(options, async (services) => {
    await approveDelivery(services, id);
    return watchAndPrint(services, id, options);
  });
}
