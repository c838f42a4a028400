// From what the user typed, which is names of fields or a JSON Schema, to the body of a request for values.

export function requestFor(typed, instructions) {
  const schema = /^\s*[{[]/.test(typed) ? checked(typed) : JSON.stringify(schemaOf(typed));
  // A pasted schema goes as it is written. Parsing it would round long numbers and reorder names.
  return `{"schema": ${schema}, "instructions": ${JSON.stringify(instructions.trim() || null)}}`;
}

function checked(text) {
  try {
    JSON.parse(text);
    return text;
  } catch (error) {
    throw new Error(`The schema is not JSON. ${error.message}`);
  }
}

// Each may be null, so that the model need not make up what the document lacks.
function schemaOf(text) {
  const names = [...new Set(text.split(/[,;\n]/).map((name) => name.trim()))].filter(Boolean);
  if (!names.length) throw new Error("Name at least one field.");
  const properties = Object.fromEntries(names.map((name) => [name, { type: ["string", "null"] }]));
  return { type: "object", properties, required: names, additionalProperties: false };
}
