/** What the manual's snippets take for granted, as globals. `manual-types.d.ts` has their types. */

import { guard } from "runguard-ai";
import { z } from "zod";
import { ai, finding, scripted } from "./support.js";

const { model } = scripted(() => ({ text: "Done." }));
const messages = [{ role: "user", content: "Find it." }];
const run = guard({ agentId: "manual" });
Object.assign(globalThis, ai, { z, run, model, expert: model, messages, tools: finding, search: finding.search });
