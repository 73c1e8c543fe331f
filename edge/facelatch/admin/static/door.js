import { keepLive, toast } from "./api.js";

document.addEventListener("answered", ({ detail }) => detail.unlocked === false && toast(detail.message));

keepLive();
