// Mutable cells.
// heff: separable

class Reference {
  /** @param {unknown} value */
  constructor(value) {
    this.value = value;
  }
}

/** @param {unknown} first */
export function reference$NewReference(first) {
  return new Reference(first);
}

/** @param {Reference} cell */
export function reference$ReadReference(cell) {
  return cell.value;
}

/** @param {Reference} cell @param {unknown} value */
export function reference$WriteReference(cell, value) {
  cell.value = value;
}
