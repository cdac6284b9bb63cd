// Something to play without shipping any audio: a fading tone, as a WAV file.

const RATE = 16_000;

export function chime(name, hertz) {
  const wave = (seconds) => 4000 * Math.sin(2 * Math.PI * hertz * seconds) * Math.exp(-3 * seconds);
  const samples = Int16Array.from({ length: 2 * RATE }, (_, index) => wave(index / RATE));
  const [short, long] = [Uint16Array, Uint32Array].map((Type) => Type.of.bind(Type));
  const format = ["fmt ", long(16), short(1, 1), long(RATE, 2 * RATE), short(2, 16)];
  const size = samples.byteLength;
  return new File(["RIFF", long(36 + size), "WAVE", ...format, "data", long(size), samples], name, {
    type: "audio/wav",
  });
}
