declare module "seek-bzip" {
  const bzip: { decode(input: Buffer, output: { writeByte(byte: number): void }, multistream: boolean): void };
  export default bzip;
}
