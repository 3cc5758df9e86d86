/** Ends the run with no plan. */
export class Stop extends Error {
  constructor(
    readonly reason: string,
    readonly file: string,
    message: string,
  ) {
    super(message);
  }
}
