// Made-up data, the same each time.

function uniforms(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function series(random) {
  const rows = times(500, (hour) => {
    const day = Math.sin((hour * Math.PI) / 12), weather = Math.sin(hour / 37) + Math.sin(hour / 13) / 3;
    const clean = [14 + 5 * day + 3 * weather, 62 - 14 * day + 6 * weather, 1013 - 7 * weather, 48 + 22 * day, 340 - 60 * day - 90 * weather, 9 - 3 * weather];
    const cells = clean.map((value, column) => value + (random() - 0.5) * [1, 4, 1, 6, 25, 1][column]);
    return [new Date(Date.UTC(2026, 4, 1, hour)).toISOString().slice(0, 16).replace("T", " "), ...cells.map((value) => (random() < 0.2 ? "" : value.toFixed(1)))];
  });
  return [["time", "temperature", "humidity", "pressure", "ozone", "load", "wind"], ...rows];
}

function members(random) {
  const rows = times(400, (number) => {
    const age = Math.round(20 + 55 * random()), plan = random() < age / 110 ? 2 : Math.floor(2 * random());
    const cells = [age, ["basic", "plus", "premium"][plan], (12 + 19 * plan + age / 10 + 3 * random()).toFixed(2), Math.round(1 + 4 * plan + 3 * random()), age > 64 ? "yes" : "no"];
    return [`member ${number + 1}`, ...cells.map((cell) => (random() < 0.12 ? "" : cell))];
  });
  return [["name", "age", "plan", "fee", "visits", "retired"], ...rows];
}

function image(random) {
  const pixel = (x, y) => 110 + 70 * Math.cos(Math.hypot(x - 50, y - 55) / 5) + (x > 80 && y > 20 && y < 100 ? 60 : 0) + 4 * random();
  return times(120, (y) => times(120, (x) => (random() < 0.5 ? "" : Math.round(pixel(x, y)))));
}

function ratings(random) {
  const [users, films] = [300, 80].map((count) => times(count, () => times(3, () => 2 * random() - 1)));
  const stars = (user, film) => Math.min(5, Math.max(1, Math.round(2.8 + user.reduce((sum, taste, k) => sum + 1.6 * taste * film[k], random()))));
  const lines = users.flatMap((user, i) => films.map((film, j) => [`user ${i}`, `film ${j}`, random() < 0.1 ? "" : stars(user, film)]));
  return [["user", "film", "rating"], ...lines.filter(() => random() < 0.35)];
}

const asFile = (name, make) => () => new File([make(uniforms(7)).join("\n") + "\n"], name);

export const examples = {
  "A table": asFile("members.csv", members),
  "A series": asFile("sensors.csv", series),
  "An image": asFile("rings.csv", image),
  Ratings: asFile("ratings.csv", ratings),
};
