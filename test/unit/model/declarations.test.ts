import { declarationAnnotation, declarationsOf, markOf } from '../../../lib/model/declarations';

const key = '10.1.0.1';
const holder = (manager: string, annotations = {}) => ({
  manager,
  fieldsV1: {
    'f:data': { [`f:${key}`]: {} },
    'f:metadata': { 'f:annotations': Object.fromEntries(Object.keys(annotations).map((name) => [`f:${name}`, {}])) },
  },
});
const mapOf = (managedFields: object[], annotations = {}): any => ({ metadata: { managedFields, annotations } });
const noted = (...notes: any[]): any => ({
  metadata: {
    annotations: Object.fromEntries(
      notes.map((note) => [declarationAnnotation(note.owner), JSON.stringify({ address: key, key, ...note })]),
    ),
  },
});
const managersIn = (map, namespace) =>
  Object.fromEntries(declarationsOf(map, namespace).map(({ owner, managers }) => [owner, managers]));

const [first, second] = ['pulumi-kubernetes-1', 'pulumi-kubernetes-2'];
const both = mapOf([holder(first), holder(second), holder('argocd-controller')]);

test('a note has the manager that it names, and no other', () => {
  expect(managersIn(both, noted({ owner: 'a', manager: first }))).toEqual({ a: [first] });
});

test("a chart's mark has every manager that applied it", () => {
  const mark = markOf('chart', key);
  const map = mapOf([holder(first, mark), holder(second, mark), holder('pulumi-kubernetes-3')], mark);
  expect(managersIn(map, undefined)).toEqual({ chart: [first, second] });
});

describe('a note whose patch is not known to be applied', () => {
  test("has those of Pulumi's managers that came after it", () => {
    expect(declarationsOf(both, noted({ owner: 'a', others: [first] }))).toEqual([
      { owner: 'a', address: key, key, managers: [second], applied: false },
    ]);
  });

  test.each([
    ['applied', { manager: first }],
    ['not applied either', { others: [] }],
  ])('has none while another declaration of the entry is %s', (_, other) => {
    expect(managersIn(both, noted({ owner: 'a', others: [] }, { owner: 'b', ...other })).a).toEqual([]);
  });
});

test.each(['', 'by hand', 'null', '{"owner":"a"}'])('the note %j declares nothing', (text) => {
  expect(declarationsOf(both, { metadata: { annotations: { [declarationAnnotation('a')]: text } } } as any)).toEqual(
    [],
  );
});
