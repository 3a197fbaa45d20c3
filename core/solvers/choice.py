"""The only list of the solvers."""

from typing import Annotated

from pydantic import Field

from core.solvers.alm import Alm
from core.solvers.als import Als
from core.solvers.auto import Auto
from core.solvers.glrm import Glrm
from core.solvers.proximal import Apgl, Enm, Reweighted
from core.solvers.svt import Svt

AnySolver = Annotated[Auto | Enm | Svt | Alm | Apgl | Reweighted | Als | Glrm, Field(discriminator="name")]
