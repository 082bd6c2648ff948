prompts: ["{{request}}"]
providers:
  - id: openai:chat:gpt-4o-mini
    config:
      tools: file://tools.json
defaultTest:
  assert:
    - type: javascript
      value: output[0].function.name === context.vars.tool && JSON.parse(output[0].function.arguments).id === context.vars.id
tests: file://cases.jsonl
