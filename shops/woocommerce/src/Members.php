<?php

declare(strict_types=1);

namespace Flashgate;

/** What a drop does for customers who have certain roles. The values are stored. */
enum Members: string
{
    case LikeOthers = '';
    case First = 'first';
    case Only = 'only';
}
