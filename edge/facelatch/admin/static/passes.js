import { keepLive, revealAnswer } from "./api.js";

revealAnswer("new-pin", "pin");
keepLive();
