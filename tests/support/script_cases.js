// One case a paragraph. `j` is the parsed body, `e` is pm.expect. See verdicts.py.
pm.response.to.have.status(200)

pm.response.to.have.status("OK")

pm.response.to.not.have.status(201)

pm.response.to.be.success

pm.response.to.be.ok

pm.response.to.not.be.error

pm.response.to.be.json

pm.response.to.be.withBody

e(pm.response.code).to.be.oneOf([200, 202])

e([200, 202]).to.include(pm.response.code)

e(pm.response.code).to.be.within(200, 200)

e(pm.response.status).to.eql("OK")

e(pm.response).to.have.property("code", 200)

tests["status"] = responseCode.code === 200 || responseCode.code === 202

tests["status"] = responseCode.code != 201 && responseTime < 60000

pm.response.to.have.header("X-Tag")

pm.response.to.have.header("x-tag", "abc")

pm.response.to.not.have.header("X-Gone")

e(pm.response.headers.get("X-Tag")).to.include("b")

e(pm.response.headers.get("X-Tag")).to.not.eql("other")

tests["header"] = postman.getResponseHeader("X-Tag")

e(pm.response.text()).to.include("Ada")

tests["body"] = responseBody.has("Ada") && !responseBody.has("other")

pm.response.to.have.jsonBody("user.name")

pm.response.to.have.jsonBody("user.name", "Ada")

e(j).to.be.an("object")

e(j.id).to.eql(7)

e(j.id).to.not.eql(8)

e(j.id).to.not.equal("")

e(j.name).to.not.eql("other")

e(j.id).to.be.a("number").and.above(6)

e(j.id).to.not.be.above(7)

e(j.id).to.be.at.least(7).and.at.most(7)

e(j.price).to.be.closeTo(2.4, 0.2)

e(j.name).to.not.be.a("number")

e(j.name).to.be.ok

e(j.nil).to.not.be.ok

e(j.name).to.exist

e(j.nil).to.not.exist

e(j.nil).to.be.null

e(j.name).to.not.be.null

e(j.name).to.not.be.undefined

e(j.user.gone).to.be.undefined

e(j.ok).to.be.true

e(j.ok).to.not.be.false

e(j.name).to.not.be.empty

e(j.blank).to.be.empty

e(j.tags).to.be.an("array").that.is.not.empty

e(j.tags).to.have.lengthOf(2)

e(j.tags).to.have.length.above(1)

e(j.tags.length).to.be.below(3)

e(j.name).to.have.lengthOf.within(1, 5)

e(j.tags).to.include("a")

e(j.tags).to.not.include("z")

e(j.name).to.contain("Lamp")

e(j.name).to.have.string("amp")

e(j.tags).to.eql(["a", "b"])

e(j.tags).to.have.members(["b", "a"])

e(j.tags).to.include.members(["b"])

e(j.tags).to.have.ordered.members(["a", "b"])

e(j.user).to.deep.equal({name: "Ada", age: 36})

e(j.user).to.include({name: "Ada"})

e(j.items).to.deep.include({sku: 1, kind: "x", on: true, cost: 2})

e(j.user).to.have.all.keys("name", "age")

e(j.user).to.include.keys(["name"])

e(j.user).to.have.any.keys("name", "gone")

e(j.user).to.not.have.any.keys("gone", "secret")

e(j.user).to.not.have.property("gone")

e(j).to.have.property("id", 7)

e(j).to.not.have.property("id", 8)

e(j).to.have.property("user").that.is.an("object").with.property("age").above(18)

e(j).to.have.nested.property("user.name", "Ada")

e(j.name).to.be.oneOf(["Lamp", "Desk"])

e(j.nil).to.be.oneOf([null, ""])

e(j.name).to.match(/^l\w+$/i)

e(j.name).to.not.match(/^\d+$/)

e(j.id).to.match(/^\d+$/)

e(j.name).to.satisfy(v => v === null || typeof v === "string")

e(j.tags).to.be.instanceOf(Array)

e(typeof j.user).to.eql("object")

e(typeof j.name === "string" || j.name === undefined).to.be.true

e(Array.isArray(j.tags) && Number.isInteger(j.id)).to.eql(true)

e("id" in j).to.be.true

e(Object.keys(j.user)).to.eql(["name", "age"])

e(Object.keys(j.user).length).to.eql(2)

e(j.id).to.eql(j.copy)

e(j.id).to.not.eql(j.price)

e(j.id).to.be.above(j.price)

e(j.items.length).to.eql(j.total)

e(j.id * 2 - 4).to.eql(10)

e(Math.abs(j.price - 2.5)).to.be.below(0.01)

e(Math.ceil(j.id / 2)).to.eql(4)

e(Math.round(j.price)).to.eql(3)

e(j.price.toFixed(2)).to.eql("2.50")

e(parseInt(j.digits)).to.eql(42)

e(parseFloat(j.digits)).to.be.above(41.5)

e(Number(j.digits)).to.eql(42)

e(String(j.id)).to.eql("7")

e(j.id.toString()).to.eql("7")

e(`${j.name}-${j.id}`).to.eql("Lamp-7")

tests["loose"] = j.digits == 42

tests["loose"] = j.id == "7"

tests["loose"] = j.name != null

tests["order"] = j.digits > 41

tests["truthy"] = j.name

tests["own"] = (j.user || {}).hasOwnProperty("name")

e(j.name.toLowerCase()).to.eql("lamp")

e(j.name.trim().length).to.be.above(0)

e(j.name.startsWith("La") && j.name.endsWith("mp")).to.be.true

e(j.name.indexOf("am")).to.not.eql(-1)

tests["index"] = j.tags.indexOf("b") > -1

e(j.name.includes("z")).to.be.false

e(j.name.substring(0, 2)).to.eql("La")

e(j.name.replace("a", "u")).to.eql("Lump")

e(j.at.split("T")[0]).to.eql("2030-01-02")

e(j.at.match(/^(\d+)-/)[1]).to.eql("2030")

e(j.tags.join("+")).to.eql("a+b")

e(j.tags[j.tags.length - 1]).to.eql("b")

e(new Date(j.at).getTime()).to.be.above(Date.now())

e(Date.parse(j.at)).to.not.be.NaN

e(new Date(j.at).toString()).to.not.eql("Invalid Date")

e(new Date(j.at).toISOString()).to.eql(j.at)

e(new Date(j.at) > new Date("2029-01-01")).to.be.true

e(new Date(j.at).getUTCFullYear()).to.eql(2030)

e(require("moment").utc(j.at).add(1, "days").format("YYYY-MM-DD")).to.eql("2030-01-03")

e(CryptoJS.MD5(j.name).toString()).to.eql(CryptoJS.MD5("Lamp").toString())

e(CryptoJS.HmacSHA256(j.name, "key-one").toString(CryptoJS.enc.Base64)).to.eql(j.mac)

e(btoa(j.name)).to.eql("TGFtcA==")

e(JSON.parse(atob(j.claims)).sub).to.eql(7)

pm.response.to.have.jsonSchema({type: "object", required: ["id"], properties: {id: {type: "integer"}}})

pm.response.to.have.jsonSchema({properties: {tags: {items: [{const: "a"}]}, at: {format: "date-time"}}})

tests["tv4"] = tv4.validate(j.user, {type: "object", properties: {name: {type: "string", format: "email"}}})

const Ajv = require("ajv"), fits = new Ajv({allErrors: true}).compile({type: "array", items: {type: "string"}})
e(fits(j.tags)).to.be.true

j.items.forEach(item => e(item.on).to.be.true)

j.items.forEach((item, at) => pm.test(`item ${at}`, () => { e(item).to.have.property("sku").that.is.a("number") }))

j.items.forEach(item => e(item.gone).to.be.undefined)

j.items.forEach(item => e(item.kind).to.not.eql("other"))

j.items.forEach(item => e(item.kind.toUpperCase()).to.be.oneOf(["X", "Y"]))

j.items.forEach(item => e(item.cost).to.be.above(item.sku))

j.items.forEach(item => { if (item.kind === "x") { e(item.cost).to.eql(2) } else { e(item.cost).to.eql(5) } })

j.items.forEach(item => { if (!item.on) return; e(item.kind).to.not.be.empty })

j.groups.forEach(group => group.parts.forEach(part => e(part).to.be.above(0)))

for (const item of j.items) { e(item.kind).to.match(/^[xy]$/) }

for (let i = 0; i < j.items.length; i++) { e(j.items[i].cost).to.be.below(6) }

for (var i in j.tags) { tests["tag " + i] = typeof j.tags[i] === "string" }

_.each(j.tags, tag => { e(tag).to.have.lengthOf(1) })

Object.values(j.user).forEach(value => e(value).to.not.be.null)

["id", "name"].forEach(key => e(j).to.have.property(key))

for (const [key, type] of Object.entries({id: "number", name: "string"})) { e(j[key]).to.be.a(type) }

e(j.items.every(item => item.cost > 1 && item.on)).to.be.true

e(j.items.some(item => item.kind === "y")).to.be.true

e(j.items.some(item => item.kind.includes("z"))).to.be.false

e(j.items.filter(item => item.kind !== "x")).to.have.lengthOf(1)

e(j.items.find(item => item.sku === 2).kind).to.eql("y")

e(j.items.find(item => item.sku === 8)).to.be.undefined

e(j.items.map(item => item.sku)).to.eql([1, 2])

e(j.items.map(item => item.kind)).to.include("y")

const skus = j.items.map(item => item.sku)
e(new Set(skus).size).to.eql(skus.length)

const costs = j.items.map(item => item.cost)
e(costs).to.eql([...costs].sort((a, b) => a - b))

for (let i = 1; i < j.items.length; i++) { e(j.items[i].cost).to.be.at.least(j.items[i - 1].cost) }

for (let i = 0; i < j.items.length - 1; i++) { e(j.items[i].sku <= j.items[i + 1].sku).to.be.true }

e(j.items.reduce((sum, item) => sum + item.cost * item.sku, 0)).to.eql(12)

let found = false
for (const item of j.items) { if (item.kind === "y") { found = true; break } }
e(found).to.be.true

let count = 0, kinds = []
j.items.forEach(item => { if (item.on) { count++; kinds.push(item.kind) } })
e(count).to.eql(2); e(kinds).to.include("x")

function costOf(sku) { for (const item of j.items) { if (item.sku === sku) return item.cost } return 0 }
e(costOf(2)).to.eql(5)

if (j.ok) { e(j.id).to.eql(7) } else { e(j.nil).to.eql(1) }

if (j.tags.length > 0) e(j.tags[0]).to.eql("a")

if (j.user && j.user.age >= 18) { e(j.ok).to.be.true }

if (j.name === "Lamp") { e(j.id).to.eql(7) } else if (j.name) { e.fail("another") }

if (pm.response.code === 200) { e(j.id).to.eql(7) } else { e(j.id).to.eql(8) }

if (j.id !== 7) throw new Error("wrong")

if (!j.tags.length) { return }
e(j.id).to.eql(7)

switch (j.name) { case "Lamp": case "Desk": e(j.id).to.eql(7); break; default: e(j.id).to.eql(8) }

e(j.ok ? j.id : j.total).to.eql(7)

e(j.nil ?? j.id).to.eql(7)

e(j.user?.name).to.eql("Ada")

e(j.nil?.name).to.be.undefined

e((j.gone || j.user).name).to.eql("Ada")

const {user: {name}, tags: [first], gone = 1} = j
e(name).to.eql("Ada"); e(first).to.eql("a"); e(gone).to.eql(1)

function isNamed(thing, name) { e(thing.name).to.eql(name) }
isNamed(j, "Lamp"); isNamed(j.user, "Ada")

let fine = false
try { e(j.id).to.eql(7); fine = true } catch (error) { console.log(error) }
e(fine).to.be.true

try { e(j.user.name).to.eql("Ada") } catch (error) { e(j.id).to.eql(8) }

const wanted = {}; wanted.name = "Ada"; wanted.age = 36
e(j.user).to.eql(wanted)

pm.variables.set("seen", j.id)
e(pm.variables.get("seen")).to.eql(7)

postman.setEnvironmentVariable("seen", j.id)
tests["text"] = postman.getEnvironmentVariable("seen") === "7"

e(_.get(j, "user.age")).to.eql(36)

eval("function same(a, b) { pm.expect(a).to.eql(b) }"); same(j.id, 7)

for (const key in j.user) { e(j.user[key]).to.not.be.null }

console.log(j.user.name, j.items.length)

const unused = j.user.name.normalize()

e(new Date(j.id).getTime()).to.be.below(1000)

e(j.ok != false).to.be.true

e(j.name != "").to.be.true

e(String(j.tags)).to.not.eql("a")

e(j.tags[1]).to.not.eql("t")

e(j.items.reduce((sum, i) => sum + i.cost, 0)).to.eql(7)

if (j.id == false) e.fail("zero")

tv4.addSchema("who", {required: ["name"], properties: {age: {$ref: "#/definitions/n"}}, definitions: {n: {type: "integer"}}}); e(tv4.validate(j, {required: ["user"], properties: {user: {$ref: "who"}, gone: {$ref: "lost"}}})).to.be.true; e(tv4.missing).to.be.empty

let body; try { body = pm.response.json() } catch { body = null } e(body.user.age).to.eql(36)

e(j.items.map(i => i.cost + 8).sort()).to.eql([10, 13])

let t = 0; j.items.forEach(i => { t += i.cost }); e(t).to.eql(7)

e(j.items.filter(i => i.cost <= 1)).to.have.length(0)

e(j.items.filter(i => i.kind.includes("oth"))).to.have.length(0)

e(j.items.map(i => i.kind).join()).to.not.include("object")

e(j.name != "a").to.be.true

e(/^null$/.test(j.name)).to.be.false

e(j.name).to.not.match(/true/)

e(j.name.slice(0, 1)).to.not.eql("o")

e(j.name.slice(0, 1)).to.have.length(1)
