// Limits on fuel. The compiler's ticks spend it, and start a stop when it is gone.
// heff: stops
#include "provider.h"

HEFF_OPERATION(fuel, Limited)(heff amount, heff body, heff if_stopped) {
  long long outer = heff_fuel, own = heff_clamp(amount) > 0 ? heff_clamp(amount) : 0;
  long long given = own < outer ? own : outer;
  heff_fuel = given;
  heff answer = heff_apply2(heff_dup(body), HEFF_UNIT, HEFF_UNIT);
  heff_fuel = outer - given + (heff_fuel > 0 ? heff_fuel : 0);
  if (heff_unwinding != HEFF_STOPPED || own >= outer) return answer;
  heff_unwinding = HEFF_RUNNING;
  return heff_dup(if_stopped);
}
