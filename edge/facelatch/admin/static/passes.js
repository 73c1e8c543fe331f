import { revealAnswer } from "./api.js";

revealAnswer("new-pin", "pin");
