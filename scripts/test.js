import { ensureNodeModules, ensureTestPython } from "./setup.js";
import { conclude, runSuites } from "./suites.js";

ensureNodeModules();
conclude(runSuites(ensureTestPython()));
