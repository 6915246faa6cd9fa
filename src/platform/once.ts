/** Does `work` at the first call, and gives every call its result. */
export function once<Result extends object>(work: () => Result): () => Result {
  let result: Result | undefined;
  return () => (result ??= work());
}
