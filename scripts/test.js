import { ensureNodeModules, ensureTestPython } from "./setup.js";
import { conclude, runPytest, runVitest } from "./suites.js";

ensureNodeModules();
conclude({ pytest: await runPytest(ensureTestPython()), vitest: await runVitest() });
