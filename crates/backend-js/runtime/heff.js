// What a provider may import from "heff".
export { Failure, OUT_OF_FUEL, fuelTank, giveWay, sleepFor, withTank } from "./control.js";
export { fromBig } from "./integers.js";
