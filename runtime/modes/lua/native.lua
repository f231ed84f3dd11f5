---@meta
--- What native.c gives the runtime's own Lua. This file is for editors, and is never loaded.
local native = {}

---@param question integer
---@return integer? answer
function native.answer(question) end

--- Only in a bundle's first load are there any.
---@param folder string
---@return table<string, true> paths of its images, sounds and sprite sheets
function native.asset_names(folder) end

--- Reseeds the load-time generator, and forgets what an earlier pass printed.
function native.begin_pass() end

---@return string folder of the nearest running script outside the library, or else the mode's
function native.calling_folder() end

---@return string[] names of the version's files that aren't scripts, in order
function native.data_names() end

--- Makes the file part of the version. Returns nothing if there is no such file.
---@param name string
---@return table? asset what its format tells of it, with its `id` and `bytes`
---@return string? problem
function native.declare_asset(name) end

--- A part of what the VM's program has declared.
---@param part "description"|"sites"
---@return table
function native.declared(part) end

---@param base64 string
---@param compression string
---@param cells integer
---@return string? tiles
---@return string? problem
function native.decode_tiles(base64, compression, cells) end

--- Raises an error that blames the nearest line of a script.
---@param message string
function native.fail(message) end

---@return table<string, true> names of the files that `require` can find
function native.file_names() end

---@param name string
---@return string? text
---@return string compiled
function native.file_text(name) end

--- Tells a bundle, in its first load, that the error to come is of a declared conflict.
function native.found_conflict() end

--- Tells a bundle, in its first load, that its "mode" is a mod.
---@param manifest string MessagePack
function native.found_mod(manifest) end

---@param name string
---@return boolean
function native.has_file(name) end

--- Whether it or a table inside it has a script's. Also true of one that nests too deeply to tell.
---@param value table
---@return boolean
function native.has_metatables(value) end

--- The same on every machine.
---@param text string
---@return integer
function native.hash(text) end

---@param packet string
---@return boolean
function native.is_reserved(packet) end

--- Puts them in the bundle's memo (modes/memo.h).
---@param bytes string
---@return integer? number nil if that is full
function native.keep(bytes) end

--- Calls a function of the runtime's, for whose time a handler is charged only a small part.
---@param fn function
---@param ... any
function native.leniently(fn, ...) end

---@param value any
---@return integer? n if the value is a table whose keys are exactly 1 to n
function native.length(value) end

--- Raises if the file doesn't compile.
---@param name string
---@param globals table
---@return function?
function native.load_file(name, globals) end

---@param text string
---@param globals table
---@return function? chunk
---@return string? problem
function native.load_text(text, globals) end

--- Whether this pass has seen something that another load of the same files may not.
---@return boolean
function native.load_may_vary() end

---@return boolean
function native.loading() end

---@param description string
---@return string?
function native.map_problem(description) end

--- Takes no notice of `__metatable`.
---@param value any
---@return table?
function native.metatable(value) end

---@param name string
---@param from? string the folder that asks
---@return string? problem
function native.open_folder(name, from) end

---@param fn function
---@return string? file nil unless a script defined the function
---@return integer line
function native.origin(fn) end

---@param value any
---@param what string names the value in errors
---@return string MessagePack
function native.pack(value, what) end

--- Takes no notice of `__pairs`.
---@param value table
---@return fun(table: table): any, any
---@return table
function native.pairs(value) end

---@param name string
---@return string where a person finds that file
function native.path(name) end

---@return Program the VM's latest
function native.program() end

--- Why folders are being loaded; nil for a room's load, and for a stored bundle's.
---@return "bundle"|"findings"|"history"|nil
function native.purpose() end

--- Gives a review (modes/mods.h) its text.
---@param text string
function native.report(text) end

--- Returns nothing if there is no such file.
---@param name string
---@return any content a new copy
---@return string? problem
function native.read_data(name) end

---@param description string
---@return string?
function native.schema_problem(description) end

--- Does nothing unless both are given.
---@param question? integer
---@param answer? integer
function native.set_answer(question, answer) end

--- See vm/lazy.h. With the table alone, it takes the metatable away.
---@param value table
---@param metatable? table
---@param complete? function
function native.set_lazy(value, metatable, complete) end

--- As `rawset`, but a lazy table stays so.
---@param value table
---@param key any
---@param member any
function native.set_member(value, key, member) end

--- As text for a person, with tables spelt out.
---@param value any
---@return string
function native.show(value) end

---@return string? file of the nearest running line of a script
---@return integer line
function native.site() end

--- As `site`, among the files whose names start so.
---@param prefix string
---@return string? file
---@return integer? line
function native.site_in(prefix) end

---@param word string
---@param known table<string, any>
---@return string `; did you mean "..."?`, or nothing
function native.suggest(word, known) end

--- Of the generator that files get while they load.
---@param state integer
---@return integer before
function native.swap_random(state) end

--- As `type`, but says "player" or "entity".
---@param value any
---@return string
function native.type(value) end

---@param packed string|integer MessagePack, or its number in the memo
---@return any
function native.unpack(packed) end

---@param fn function
---@param index integer
---@return string? name
---@return any value
---@return integer id the same for closures that share it
function native.upvalue(fn, index) end

--- Adds the locals and upvalues of the nearest running line of a script.
---@param into table
---@return table into
function native.variables(into) end

--- Hides a function behind C, so that a script which tail-calls it keeps its place in the stack.
---@generic T: function
---@param fn T
---@return T
function native.wrap(fn) end

return native
