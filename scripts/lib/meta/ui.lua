---@meta
--- The options of lib.ui's widgets, for editors. docs/screens.md is the manual.

---@alias Words string|number|Player

---@class WidgetOptions
---@field id? Words by which mods, tests and a button's `inputs` find it
---@field tooltip? Words
---@field color? string
---@field width? number in pixels
---@field grow? any if true, it takes the spare room
---@field disabled? any if true, so is all that it holds

---@class ContainerOptions: WidgetOptions
---@field items? table each of them is given to `cell`
---@field cell? fun(item: any, key: any): any gives that item's child
---@field empty? Words shown when there are no children
---@field [integer] any its children

---@class PictureOptions
---@field sprite? string the name of a `game.sprite`
---@field clip? string
---@field icon? Words a character or an emoji

---@class SendingOptions
---@field packet? string
---@field fields? table of that packet

---@class InputOptions: WidgetOptions, SendingOptions
---@field text? Words its label
---@field field? string the field of `packet` that gets its value

---@class PanelOptions: ContainerOptions
---@field title? Words

---@class RowOptions: ContainerOptions
---@field align? "start"|"center"|"end"|"between"

---@class GridOptions: ContainerOptions
---@field columns? integer 4 by default
---@field cells? integer empty slots are added up to this number

---@class DialogOptions: PanelOptions, PictureOptions
---@field text? Words

---@class SlotOptions: ContainerOptions, PictureOptions
---@field text? Words
---@field sub? Words a second line
---@field count? Words
---@field selected? any

---@class TextOptions: WidgetOptions
---@field text? Words
---@field style? "title"|"small"|"muted"
---@field align? "start"|"center"|"end"|"between"

---@class ImageOptions: WidgetOptions, PictureOptions
---@field size? number in pixels; 48 by default

---@class BarOptions: WidgetOptions
---@field value? number
---@field max? number 1 by default
---@field text? Words

---@class ButtonOptions: WidgetOptions, PictureOptions, SendingOptions
---@field text? Words
---@field primary? any if true, it stands out
---@field confirm? Words a question that is asked first
---@field inputs? table<string, string> for each field of the packet, the id of an input
---@field close? any if true, it closes its screen
---@field open? string a screen that it opens

---@class SliderOptions: InputOptions
---@field value? number
---@field min? number 0 by default
---@field max? number 100 by default
---@field step? number 1 by default

---@class TextboxOptions: InputOptions
---@field value? Words
---@field placeholder? Words
---@field max? integer letters

---@class ToggleOptions: InputOptions
---@field value? any
