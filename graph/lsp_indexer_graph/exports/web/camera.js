// Which part of the drawing is seen: fit, zoom and pan, by pointer and by keys.
const camera = { x: 0, y: 0, scale: 1 };
let extent = { left: 0, top: 0, width: 1, height: 1 };

function aim(x, y, scale = camera.scale) {
  Object.assign(camera, { x, y, scale });
  $("scene").setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
}

function fit() {
  const { width, height } = $("graph").getBoundingClientRect();
  const scale = Math.min(width / extent.width, height / extent.height, 1.25) || 1;
  aim(width / 2 - (extent.left + extent.width / 2) * scale, height / 2 - (extent.top + extent.height / 2) * scale, scale);
}

function zoom(factor, clientX, clientY) {
  const frame = $("graph").getBoundingClientRect(), scale = Math.min(3, Math.max(0.05, camera.scale * factor));
  const x = clientX === undefined ? frame.width / 2 : clientX - frame.left, y = clientY === undefined ? frame.height / 2 : clientY - frame.top;
  aim(x - ((x - camera.x) * scale) / camera.scale, y - ((y - camera.y) * scale) / camera.scale, scale);
}

function reveal(element) {
  const frame = $("graph").getBoundingClientRect(), box = element.getBoundingClientRect();
  const shift = (low, high) => Math.max(frame[low] - box[low], 0) || Math.min(frame[high] - box[high], 0);
  aim(camera.x + shift("left", "right"), camera.y + shift("top", "bottom"));
}

function followPointers(graph) {
  const down = new Map();
  let travelled = 0;
  const apart = () => Math.hypot(...[0, 1].map((axis) => [...down.values()].reduce((a, b) => a - b[axis], 2 * down.values().next().value[axis])));
  graph.onpointerdown = (event) => { down.set(event.pointerId, [event.clientX, event.clientY]); travelled = 0; };
  addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
    if (!down.has(pointerId)) return;
    const [x, y] = down.get(pointerId), before = down.size === 2 && apart();
    down.set(pointerId, [clientX, clientY]);
    travelled += Math.hypot(clientX - x, clientY - y);
    if (before) zoom(apart() / before, clientX, clientY);
    else if (travelled > 4) aim(camera.x + clientX - x, camera.y + clientY - y);
  });
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => down.delete(event.pointerId));
  graph.addEventListener("click", (event) => { if (travelled > 4) event.stopPropagation(); travelled = 0; }, true);
  graph.addEventListener("wheel", (event) => { event.preventDefault(); zoom(Math.exp(-event.deltaY / 400), event.clientX, event.clientY); }, { passive: false });
}

function steer(event) {
  const pan = (x, y) => () => aim(camera.x + 60 * x, camera.y + 60 * y), closer = () => zoom(1.25);
  const action = { ArrowLeft: pan(1, 0), ArrowRight: pan(-1, 0), ArrowUp: pan(0, 1), ArrowDown: pan(0, -1), "+": closer, "=": closer, "-": () => zoom(0.8), 0: fit }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}
