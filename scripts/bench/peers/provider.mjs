// The fastest way that we found to drive promptfoo: the tools are read and encoded once.
import { readFileSync } from "node:fs";

const prefix = `{"model":"gpt-4o-mini","tools":${readFileSync("tools.json", "utf8")},"messages":`;

export default class {
  id() {
    return "custom";
  }

  async callApi(prompt) {
    const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: `${prefix}${JSON.stringify([{ role: "user", content: prompt }])}}`,
    });
    return { output: (await response.json()).choices[0].message.tool_calls };
  }
}
