import { withoutStackTraces } from '../../../lib/pulumi/stack-traces';

test('only a bare error loses its frames, and only meanwhile', () => {
  const [bare, real] = withoutStackTraces(() => [new Error().stack, new Error('refused').stack]);
  expect(bare).toBe('Error');
  expect(real).toMatch(/^Error: refused\n +at .*stack-traces\.test\.ts/);

  expect(() => withoutStackTraces(() => JSON.parse('{'))).toThrow();
  expect(new Error().stack).toContain('stack-traces.test.ts');
});
