import js from "@eslint/js";

export default [
  js.configs.recommended,
  // The scripts share one scope, which tsc checks.
  { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error" } },
  {
    files: ["*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      "no-unused-vars": ["error", { vars: "local" }],
      "no-restricted-properties": [
        "error",
        { property: "innerHTML" },
        { property: "outerHTML" },
        { property: "insertAdjacentHTML" },
      ],
    },
  },
];
