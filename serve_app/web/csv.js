const FORMULA = /^(?!-[\d.,]+$)(\s*[=+@-]|[\t\r])/; // A spreadsheet would run it.
const BYTE_ORDER_MARK = "\ufeff"; // Excel takes a file for UTF-8 only with this.

export function csv(rows) {
  return BYTE_ORDER_MARK + rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("");
}

function cell(value) {
  const text = String(value ?? "");
  return `"${FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}
