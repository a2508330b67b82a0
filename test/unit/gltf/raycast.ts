import { Box3, Matrix4, Quaternion, Ray, Vector3 } from 'three'

/** The posed triangles of a model, in runs that each have a box round them. */
function trianglesOf(model, isWanted = () => true) {
  const runs = []
  model.traverse((mesh) => {
    if (!mesh.isMesh || !isWanted(mesh)) return
    const { index, attributes } = mesh.geometry
    const points = Array.from({ length: attributes.position.count }, (_, at) =>
      mesh.getVertexPosition(at, new Vector3()).applyMatrix4(mesh.matrixWorld),
    )
    for (let start = 0; start < index.count; start += 150) {
      const corners = Array.from(index.array.subarray(start, start + 150), (at) => points[at])
      runs.push({ corners, box: new Box3().setFromPoints(corners) })
    }
  })
  return runs
}

const point = new Vector3()

const meetsRun = (ray, { box, corners }) =>
  ray.intersectsBox(box) &&
  corners.some(
    (corner, at) => at % 3 === 0 && ray.intersectTriangle(corner, corners[at + 1], corners[at + 2], false, point),
  )

/** A test of a ray against a hitbox, made of three's own geometry. */
function testOf(hitbox, bone) {
  const [position, rotation, one] = [new Vector3(), new Quaternion(), new Vector3(1, 1, 1)]
  bone.matrixWorld.decompose(position, rotation, new Vector3())
  const frame = new Matrix4().compose(position, rotation, one)
  if (hitbox.shape !== 'box') {
    const [from, to] = [hitbox.from, hitbox.to].map((end) => new Vector3(...(end ?? hitbox.center)).applyMatrix4(frame))
    return (ray) =>
      (hitbox.from ? ray.distanceSqToSegment(from, to) : ray.distanceSqToPoint(from)) <= hitbox.radius ** 2
  }
  const own = new Matrix4().compose(
    new Vector3(...hitbox.center),
    new Quaternion(...(hitbox.rotation ?? [])).normalize(),
    one,
  )
  const inverse = frame.multiply(own).invert()
  const box = new Box3().expandByPoint(new Vector3()).expandByVector(new Vector3(...hitbox.halfExtents))
  return (ray) => ray.clone().applyMatrix4(inverse).intersectsBox(box)
}

/** Scores a rig with three alone: random rays against posed models. `boneOf` finds a model's bone by name. */
export function scoreWithThree(rig, models, boneOf, random, raysEach) {
  const hit = { mesh: 0, rig: 0, both: 0 }
  const randomDirection = () => new Vector3().setFromSphericalCoords(1, Math.acos(random(-1)), random(0, 2 * Math.PI))
  for (const model of models) {
    const runs = trianglesOf(model)
    const tests = rig.hitboxes.map((hitbox) => testOf(hitbox, boneOf(model, hitbox.bone)))
    const bounds = runs.reduce((all, { box }) => all.union(box), new Box3())
    const reach = 0.6 * bounds.getSize(point).length()
    for (let count = 0; count < raysEach; count++) {
      const direction = randomDirection()
      const origin = randomDirection()
        .cross(direction)
        .setLength(reach * Math.sqrt(random()))
        .add(bounds.getCenter(point))
      const ray = new Ray(origin.addScaledVector(direction, -reach), direction)
      const [onMesh, onRig] = [runs.some((run) => meetsRun(ray, run)), tests.some((meets) => meets(ray))]
      hit.mesh += onMesh
      hit.rig += onRig
      hit.both += onMesh && onRig
    }
  }
  return { caught: hit.both / hit.mesh, air: 1 - hit.both / hit.rig }
}

/** Of the rays along `direction` that meet the wanted meshes of a posed model, the share that meet these hitboxes. */
export function caughtFrom(direction, model, isWanted, hitboxes, random, count = 1500) {
  const runs = trianglesOf(model, isWanted)
  const tests = hitboxes.map((hitbox) => testOf(hitbox, model.getObjectByName(hitbox.bone)))
  const { min, max } = runs.reduce((all, { box }) => all.union(box), new Box3())
  const rays = Array.from({ length: count }, () => {
    const through = new Vector3(random(min.x, max.x), random(min.y, max.y), random(min.z, max.z))
    return new Ray(through.addScaledVector(direction, -10), direction)
  }).filter((ray) => runs.some((run) => meetsRun(ray, run)))
  return rays.filter((ray) => tests.some((meets) => meets(ray))).length / rays.length
}
