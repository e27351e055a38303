// An AP's levels as a smooth picture. It fades out away from the surveyed positions.

export const RAMP = [[84, 72, 160], [62, 112, 178], [40, 150, 165], [58, 184, 135], [150, 212, 84], [250, 226, 48]];
const [WEAKEST_DBM, STRONGEST_DBM] = [-95, -35];
const LONGEST_SIDE_PX = 640;
let last = {};

/** How far one position's level is spread: about the gap between neighbours. */
function reachOf(levels) {
  const gaps = levels
    .filter((_, row) => row % Math.ceil(levels.length / 30) === 0)
    .map((a) => levels.reduce((least, b) => Math.min(least, Math.hypot(a.x - b.x, a.y - b.y) || Infinity), 6));
  return Math.max(gaps.sort((a, b) => a - b)[gaps.length >> 1], 1);
}

function colour(dbm) {
  const share = Math.min(Math.max((dbm - WEAKEST_DBM) / (STRONGEST_DBM - WEAKEST_DBM), 0), 0.999);
  const low = Math.floor(share * (RAMP.length - 1));
  return RAMP[low].map((value, rgb) => value + (RAMP[low + 1][rgb] - value) * (share * (RAMP.length - 1) - low));
}

function paint(levels) {
  const reach = reachOf(levels);
  const edge = (axis, pick, sign) => levels.reduce((most, level) => pick(most, level[axis]), -sign * Infinity) + sign * 2 * reach;
  const [west, east, south, north] = [edge("x", Math.min, -1), edge("x", Math.max, 1), edge("y", Math.min, -1), edge("y", Math.max, 1)];
  const step = Math.max(reach / 10, Math.max(east - west, north - south) / LONGEST_SIDE_PX);
  const [width, height] = [east - west, north - south].map((metres) => Math.ceil(metres / step));
  const [weights, totals] = [0, 0].map(() => new Float32Array(width * height));
  const span = Math.max(reach / step, 1);
  for (const { x, y, rss_dbm } of levels) {
    const [left, top] = [(x - west) / step - 0.5, (north - y) / step - 0.5];
    for (let row = Math.max(Math.ceil(top - 2 * span), 0); row < Math.min(top + 2 * span, height); row++) {
      for (let column = Math.max(Math.ceil(left - 2 * span), 0); column < Math.min(left + 2 * span, width); column++) {
        const [pixel, weight] = [row * width + column, Math.exp((-2 * ((row - top) ** 2 + (column - left) ** 2)) / span ** 2)];
        weights[pixel] += weight;
        totals[pixel] += weight * (rss_dbm ?? WEAKEST_DBM);
      }
    }
  }
  const image = new ImageData(width, height);
  weights.forEach((weight, pixel) => {
    if (weight > 0.1) image.data.set([...colour(totals[pixel] / weight), 255 * Math.min((weight - 0.1) / 0.25, 1)], 4 * pixel);
  });
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return { url: canvas.toDataURL(), box: [{ x: west, y: north }, { x: west + width * step, y: north - height * step }] };
}

/** The picture of one floor's `levels` out of `heat`, painted again only when either changes. */
export function surface(heat, floor, levels) {
  if (last.heat !== heat || last.floor !== floor) last = { heat, floor, ...paint(levels) };
  return last;
}
